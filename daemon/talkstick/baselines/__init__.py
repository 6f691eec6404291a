"""The two published systems that the default method is measured against.

Kwon and Narayanan: `mel_cepstra`, `audio_classification`, `localized_search` and `reference_set`, run by
`kwon`, which reports through `live_labels`. TNO: `plp`, `speech_activity` and `bic`, run by `tno`.
"""
