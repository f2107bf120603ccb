"""The BiLSTM-CRF network."""

from torch import Tensor, nn

from ...common.kernels import Dropout
from ..batching import Batch
from ..heads import CrfHead
from ..layers import BiLstm
from ..vocabulary import WordVocabulary
from ..word_tagger import WordTagger
from .settings import BiLstmCrfSettings


class BiLstmCrfTagger(WordTagger):
    def __init__(self, settings: BiLstmCrfSettings, vocabulary: WordVocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.embedding = nn.Embedding(len(vocabulary), settings.embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.lstm = BiLstm(settings.embedding, settings.width, 1, settings.dropout)
        self.classifier = nn.Sequential(Dropout(settings.dropout), nn.Linear(settings.width, 2))
        self.head = CrfHead()

    def forward(self, batch: Batch) -> Tensor:
        return self.classifier(self.lstm(self.embedding(batch.inputs), batch.mask))
