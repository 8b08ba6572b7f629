format: 1
title: The concept route on 200 real radiographs
question: >-
  Does scoring SigLIP's image embeddings through a bank of 272 phrases change how well it detects chest findings?
prior_knowledge: >-
  The answers were known. SigLIP had been seen to be at chance on these images, and this analysis was run while radlock
  was being built, before any lock. It shows the method; it is no test of CLEAR. The phrases were written by a language
  model and no clinician has checked them. The images were chosen so that each finding has 18 to 26 positives, so the
  figures compare with no published ones.

datasets:
  nih:
    kind: nih
    label: ChestX-ray14, 200 images
    split: all
    only: images.csv
    images:
      url: https://raw.githubusercontent.com/jrzech/reproduce-chexnet/a011a9ab108cb03a533aeab52dc934b02a823ac8/starter_images/
      checksums: images.csv

models:
  siglip:
    kind: transformers
    label: SigLIP
    weights:
      hub: google/siglip-base-patch16-224
      revision: 7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed
      bytes: 815871927
      files:
        config.json: cd85b3d28829722820bcb89a2cfbb4160e55fd359249a3044da724166a8d9688
        model.safetensors: 2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8
        preprocessor_config.json: d11ccb80f15d358a11bdb070e92e2d889005874b7db15823d5f10d9b2533b14a
        special_tokens_map.json: 2b6a1ff67a27e0df9ac0c7d93250fc0d87431c7b366b3d5669217104f9088a26
        spiece.model: 1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec
        tokenizer.json: c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920
        tokenizer_config.json: d6423dae508cc3a129d22ea443841c111832a1a73125b8f25ea8736951698bcb
  siglip_concepts:
    kind: concepts
    label: SigLIP through concepts
    encoder: siglip
    bank:
      phrases: phrases.txt
      embedder:
        pooling: mean
        weights:
          hub: sentence-transformers/all-MiniLM-L6-v2
          revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
          bytes: 91567205
          files:
            config.json: 953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41
            model.safetensors: 53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db
            special_tokens_map.json: 303df45a03609e4ead04bc3dc1536d0ab19b5358db685b6f3da123d05ec200e3
            tokenizer.json: be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037
            tokenizer_config.json: acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b
            vocab.txt: 07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3

prompts:
  T1: {positive: "{finding}", negative: "no {finding}"}
  T2: {positive: "chest x-ray showing {finding}", negative: "chest x-ray showing no {finding}"}
  T3: {positive: "there is {finding}", negative: "there is no {finding}"}
  T4: {positive: "findings consistent with {finding}", negative: "no evidence of {finding}"}
wording:
  Effusion: pleural effusion

bootstrap: {resamples: 1000, seed: 2026}

analyses:
  primary:
    dataset: nih
    models: [siglip, siglip_concepts]
    prompts: [T1, T2, T3, T4]

hypotheses:
  H1:
    statement: Under the plainest template, the concept route beats SigLIP's direct scores.
    analysis: primary
    contrast: {model: siglip_concepts, vs_model: siglip, prompt: T1}
    test: superiority

audits:
  concepts:
    dataset: nih
    spread: {models: [siglip, siglip_concepts]}
    relevance:
      model: siglip_concepts
      prompt: T1
      threshold: {rule: youden, chosen_on: evaluated}
      examples: [Effusion]
      patterns: {Atelectasis: atelecta, Effusion: effusion, Nodule: nodul, Pneumothorax: pneumothora}
