"""Convert results that are not plain JSON already. Only such a result loads this.

result decides between text, JSON and parts; values makes strict JSON of anything;
tables and foreign know the objects of other libraries, which they never import.
"""
