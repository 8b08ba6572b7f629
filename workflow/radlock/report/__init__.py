"""Tables, figures and the report. Each is a view of the estimates: nothing here computes a statistic."""
