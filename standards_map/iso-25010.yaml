id: ISO/IEC 25010:2011
title: System and software quality models
source: secondary  # taken from the references in ISO/IEC 25059
follows: ISO/IEC 25059:2023
clauses:
  - clause: 4.1.3
    title: satisfaction
    summary: Using the system meets its users' needs.
    includes: [transparency (in use)]
  - clause: 4.1.4
    title: freedom from risk
    summary: Using the system keeps the risk to people, property and the environment low.
    includes: [societal and ethical risk mitigation]
  - clause: 4.2.1
    title: functional suitability
    summary: The system's functions do what is needed of them.
    includes: [functional adaptability, functional correctness]
  - clause: 4.2.4
    title: usability
    summary: The intended users can work with the system to reach their goals.
    includes: [user controllability, transparency]
  - clause: 4.2.5
    title: reliability
    summary: The system keeps working under the conditions that it is meant for.
    includes: [robustness]
  - clause: 4.2.6
    title: security
    summary: The system guards its data and functions against those with no right to them.
    includes: [intervenability]
