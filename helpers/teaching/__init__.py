"""Teaching aids: the figure style, explorers, data sets and checks of the text."""
