# square-ai study examples/study/compas.yaml -o study-compas
# The table has no licence and is not included. Save ProPublica's two-year table (Larson, Mattu, Kirchner and
# Angwin, 2016) beside this file as compas.csv.
system: {name: Reoffending in the COMPAS data}

data:
  path: compas.csv
  where: days_b_screening_arrest BETWEEN -30 AND 30

label: two_year_recid
sensitive: [race, sex, age_cat]

# The other columns hold the COMPAS score or what happened later, and would give the label away.
features: [sex, age, age_cat, race, juv_fel_count, priors_count, c_charge_degree]
