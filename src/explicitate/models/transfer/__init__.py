"""The 2019 paper: frozen multilingual sentence vectors, and one small network for each class."""
