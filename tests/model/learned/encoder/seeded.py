"""A BERT of seeded random weights, which needs no network."""

import string
from pathlib import Path

_SENTENCES = (
    "the patient has no history of stroke asthma gout diabetes heart failure kidney disease takes warfarin metformin "
    "aspirin daily since surgery with severe pain and fever or cough"
)
WORDS = _SENTENCES.split()
TEXTS = [" ".join(WORDS[start : start + length]) for length in (1, 2, 5, 9, 20) for start in range(6)]


def write_bert(folder: Path, *, width: int = 64, layers: int = 3, seed: int = 0) -> Path:
    """As BioBERT is published: a cased vocab.txt, and nothing that says so."""
    import torch
    from transformers import BertConfig, BertModel

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "The", *WORDS, *string.ascii_letters]
    tokens += [f"##{letter}" for letter in string.ascii_letters]
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=max(2, width // 64),
        intermediate_size=4 * width,
        initializer_range=width**-0.5,  # large enough for every layer to change its input
    )
    torch.manual_seed(seed)
    BertModel(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(tokens))
    return folder
