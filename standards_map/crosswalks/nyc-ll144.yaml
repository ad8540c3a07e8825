id: 6 RCNY
title: New York City's rules for bias audits under Local Law 144
source: secondary
clauses:
  - clause: 5-301(b)
    title: selection rate and impact ratio
    summary: An independent auditor compares each category's selection rate with the highest, for sex, race/ethnicity and the two crossed, and counts those whose category is unknown. No pass mark is set.
    measures: [fairness.ll144_selection]
    records: [group rates]
    needed: An independent auditor, and the rules' categories of sex and race/ethnicity.
  - clause: 5-301(c)
    title: share above the whole sample's median
    summary: A tool that gives scores is compared by how often each category scores above the overall median.
    measures: [fairness.ll144_scoring]
    needed: An independent auditor, if the tool gives scores.
  - clause: 5-301(d)
    title: category under 2%
    summary: A very small category can be left out of the ratios if its size, its rate and the reason are reported.
    measures: [fairness.ll144_selection]
    needed: The auditor's reason for leaving a category out.
  - clause: 5-303
    title: published summary
    summary: A summary of the audit's results is made public.
    records: [data, sampling]
    needed: The publication itself.
