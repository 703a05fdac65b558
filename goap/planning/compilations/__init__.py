"""Problems that are made from other problems."""
