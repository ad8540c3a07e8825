"""The view models: what each chapter selects from an evaluation. The templates decide only how it is displayed."""
