"""`audit --sources`: finding the file and line from which a generator made a faulty element.

No generator is known by name. `files` reads the sources, `addresses` finds the addresses in them,
`pages` tells which file a page was made from, and `locate` weighs the `evidence` for each line.
"""
