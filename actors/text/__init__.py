"""Words and text as the actors hold them: the vocabulary, phrases and buffers."""
