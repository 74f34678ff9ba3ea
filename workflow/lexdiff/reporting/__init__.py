"""Result tables, verdicts on the papers' claims, plots and the HTML pages."""
