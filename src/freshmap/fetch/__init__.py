"""Getting bytes from servers, and the rules on what may be asked of them."""
