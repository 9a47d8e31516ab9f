"""Reading logs and recordings as people save them."""
