"""Serves a game over the dm_env_rpc protocol."""
