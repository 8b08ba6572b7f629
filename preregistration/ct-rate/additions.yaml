# To be folded into plan.yaml.
models:
  supervised: {optional: true}

claims:
  internal_auroc:
    analysis: internal_authors
    contrast: {model: ct_clip, prompt: present}
    metric: auroc
    finding: macro
    value: 0.731
    tolerance: 0.01
    source: &quoted "Hamamci et al., as quoted in the README of JasonW375/EXACT; not checked against the paper."
  internal_f1_weighted:
    analysis: internal_authors
    contrast: {model: ct_clip, prompt: present}
    metric: f1_weighted
    finding: macro
    value: 0.707
    tolerance: 0.01
    source: *quoted
  internal_accuracy:
    analysis: internal_authors
    contrast: {model: ct_clip, prompt: present}
    metric: accuracy
    finding: macro
    value: 0.668
    tolerance: 0.01
    source: *quoted
  external_auroc:
    analysis: external_authors
    contrast: {model: ct_clip, prompt: present}
    metric: auroc
    finding: macro
    value: 0.629
    tolerance: 0.01
    source: *quoted
  external_f1_weighted:
    analysis: external_authors
    contrast: {model: ct_clip, prompt: present}
    metric: f1_weighted
    finding: macro
    value: 0.637
    tolerance: 0.01
    source: *quoted
  external_accuracy:
    analysis: external_authors
    contrast: {model: ct_clip, prompt: present}
    metric: accuracy
    finding: macro
    value: 0.592
    tolerance: 0.01
    source: *quoted
