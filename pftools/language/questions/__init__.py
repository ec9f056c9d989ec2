"""Yes/no questions about texts: who answers them, where the answers are kept, and distillation."""
