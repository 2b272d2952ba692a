"""The device grammar: commands, questions and events, in which every word has a part."""
