"""Who is home: each person, and the household as a whole."""
