"""Prices, budgets and the record of what each call cost."""
