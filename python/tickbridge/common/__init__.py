"""Small tools that every layer uses: checking settings, writing files, and wording text."""
