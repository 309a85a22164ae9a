"""A report’s sections: the results, put into words, tables and figures."""
