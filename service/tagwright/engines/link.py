"""The way to the host: the configured one, or else one that this process starts on this machine."""

import threading
from collections.abc import Iterator, Sequence
from functools import cached_property

from tagwright.config import Config
from tagwright.home import Home
from tagwright_core.engines.base import Coding, Example, Failure
from tagwright_core.errors import EngineError, MissingExtraError, TagwrightError
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme
from tagwright_training import hardware
from tagwright_training.adapters import Version
from tagwright_training.errors import HostAwayError, HostError
from tagwright_training.host.messages import HostStatus
from tagwright_training.trainer import Trainer


class HostLink:
    """Nothing is started or contacted until it is used."""

    def __init__(self, home: Home, config: Config) -> None:
        self.config = config
        self._home = home
        self._lock = threading.Lock()
        self._trainers: dict[str, Trainer] = {}  # by url and token; this machine's own host has neither

    def reconfigure(self, config: Config) -> None:
        self.config = config
        self.__dict__.pop("obstacle", None)

    @cached_property
    def obstacle(self) -> str:
        """Why nothing can be trained from here; empty if something can."""
        training = self.config.training
        if training.host:
            return ""
        try:
            hardware.require_training_libraries()
        except MissingExtraError as error:
            return f"{error} To train on another machine, set host under [training]."
        if training.needs_gpu and not hardware.gpu_count():
            none = 'This machine has no NVIDIA GPU: under [training], set host, or preset = "cpu" for a trial.'
            return hardware.unusable_gpu() or none
        return ""

    def trainer(self) -> Trainer:
        with self._lock:
            return self._remote(url) if (url := self.config.training.host) else self._local()

    def require_free(self) -> HostStatus:
        if (status := self.trainer().status()).state == "training":
            raise HostAwayError("The host is training, and answers again when it has finished.")
        return status

    def release(self) -> None:
        with self._lock:
            while self._trainers:
                self._trainers.popitem()[1].close()

    def _remote(self, url: str) -> Trainer:
        # Looked up each time, so that a running service takes up a corrected token.
        if not (token := self._home.secret("host_token")):
            raise HostError(f"There is no token for the host: give it to `tagwright host connect {url}`.")
        if (address := f"{url} {token}") not in self._trainers:
            self._trainers[address] = Trainer(url, token)
        return self._trainers[address]

    def _local(self) -> Trainer:
        if trainer := self._trainers.get(""):
            try:
                trainer.status()
                return trainer
            except HostAwayError:  # it belonged to another process, which has ended
                self._trainers.pop("").close()
        hardware.require_training_libraries()
        self._trainers[""] = Trainer.local(self._home.host, self.config.host_settings, self.config.reading)
        return self._trainers[""]


class HostedEngine:
    """The base model on the host, with an adapter if one is given."""

    def __init__(self, link: HostLink, version: Version | None) -> None:
        self._link, self._version = link, version

    def code(
        self,
        papers: Sequence[Paper],
        scheme: Scheme,
        fields: Sequence[Field] | None = None,
        examples: Sequence[Example] = (),
    ) -> Iterator[Coding | Failure]:
        try:
            self._link.config.training.require_base_model(self._link.require_free().base_model)
            engine = self._link.trainer().engine(scheme, self._version, self._link.config.host_sampling)
        except EngineError:
            raise
        except TagwrightError as error:  # such as an adapter that does not fit, which is no paper's fault
            raise EngineError(str(error)) from error
        try:
            yield from engine.code(papers, scheme, fields, examples)
        except EngineError:
            self._link.require_free()  # says so if the host has gone or begun to train
            raise
        finally:
            engine.release()
