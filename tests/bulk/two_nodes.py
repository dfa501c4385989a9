"""Run a Ray head and a second node on loopback, until standard input closes.

The first line of output is the address, or why there is none.
"""

import sys

from explicitate.bulk.cluster import OBJECT_STORE_BYTES, kept_private

if __name__ == "__main__":
    with kept_private():
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": OBJECT_STORE_BYTES}
        cluster = Cluster()
        try:
            cluster.add_node(**node, include_dashboard=False)
            cluster.add_node(**node)
            print(cluster.address, flush=True)
            sys.stdin.read()
        except Exception as error:
            print(repr(error), flush=True)
            raise
        finally:
            cluster.shutdown()
