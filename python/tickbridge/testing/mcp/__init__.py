"""Offers the driver to coding assistants, by the Model Context Protocol."""
