"""The two pages, which work offline. index.html holds no document text, and explorer.html does."""
