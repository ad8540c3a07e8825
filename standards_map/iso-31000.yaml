id: ISO 31000:2018
title: Risk management
source: secondary
clauses:
  - clause: "6.3"
    title: scope, context and criteria
    summary: What the risk work covers, and the setting in which it is done.
  - clause: 6.3.4
    title: defining risk criteria
    summary: The scales and limits by which risks are weighed.
  - clause: 6.4.2
    title: risk identification
    summary: Finding the risks and describing their causes and effects.
  - clause: 6.4.3
    title: risk analysis
    summary: Working out how likely each risk is and how much harm it would do.
  - clause: 6.4.4
    title: risk evaluation
    summary: Deciding from the criteria which risks call for action.
  - clause: 6.5.2
    title: selection of risk treatment options
    summary: Choosing how to respond to each risk.
  - clause: 6.5.3
    title: preparing and implementing risk treatment plans
    summary: Settling who does what by when, and carrying it out.
  - clause: "6.6"
    title: monitoring and review
    summary: Checking over time whether risks have changed and treatments work.
  - clause: "6.7"
    title: recording and reporting
    summary: Keeping a record of the work and telling those who decide.
