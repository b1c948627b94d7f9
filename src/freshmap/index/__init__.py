"""All of freshmap's SQL. Nothing here touches the network or decides what to fetch."""
