"""Labelling folders of tables on Ray, in shards that let a job resume."""
