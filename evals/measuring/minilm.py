"""all-MiniLM-L6-v2 as LangChain `Embeddings`, on one CPU thread."""

from langchain_core.embeddings import Embeddings

from ...tools.errors import SetupError

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256  # As the model was published.


class MiniLM(Embeddings):
    """Downloads the model (90 MB) on first use. A text is embedded only once."""

    def __init__(self) -> None:
        try:
            import onnxruntime
            from huggingface_hub import hf_hub_download
            from tokenizers import Tokenizer, Truncation
        except ImportError as error:
            raise SetupError("Embeddings need pairwatch's 'embeddings' extra.") from error
        try:
            model = hf_hub_download(_REPOSITORY, "onnx/model.onnx")
            vocabulary = hf_hub_download(_REPOSITORY, "tokenizer.json")
        except OSError as error:
            raise SetupError(f"{_REPOSITORY} cannot be downloaded: {error}") from error
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options)
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._known: dict[str, list[float]] = {}

    def embed_query(self, text: str) -> list[float]:
        if text not in self._known:
            self._known[text] = self._embed(text)
        return self._known[text]

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def _embed(self, text: str) -> list[float]:
        import numpy

        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return numpy.asarray(self._session.run(None, inputs)[0])[0].mean(axis=0).tolist()
