"""What every actor and the daemon agree on: settings, messages and the tokenizer."""
