VERSION = "0.1.0"
PRODUCT_TOKEN = "freshmap"  # The name that robots.txt and robots directives address.
