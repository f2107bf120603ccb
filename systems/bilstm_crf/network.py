"""The BiLSTM-CRF network."""

from torch import Tensor, nn

from systems.bilstm_crf import BiLstmCrfSettings
from systems.neural.batching import Batch
from systems.neural.heads import CrfHead
from systems.neural.layers import BiLstm
from systems.neural.vocabulary import WordVocabulary
from systems.neural.word_tagger import WordTagger


class BiLstmCrfTagger(WordTagger):
    def __init__(self, settings: BiLstmCrfSettings, vocabulary: WordVocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.embedding = nn.Embedding(len(vocabulary), settings.embedding)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.lstm = BiLstm(settings.embedding, settings.width, 1, settings.dropout)
        self.classifier = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(settings.width, 2))
        self.head = CrfHead()

    def forward(self, batch: Batch) -> Tensor:
        return self.classifier(self.lstm(self.embedding(batch.inputs), batch.mask))
