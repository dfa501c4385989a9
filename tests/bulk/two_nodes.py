"""Run a Ray head and a second node on loopback, until standard input closes."""

import sys

from explicitate.bulk.cluster import OBJECT_STORE_BYTES, kept_private

if __name__ == "__main__":
    with kept_private():
        from ray.cluster_utils import Cluster

        node = {"num_cpus": 1, "object_store_memory": OBJECT_STORE_BYTES}
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            cluster.add_node(**node)
            print(cluster.address, flush=True)
            sys.stdin.read()
        finally:
            cluster.shutdown()
