"""Bytes between processes: channel files, the socket, the segment and its doorbell."""
