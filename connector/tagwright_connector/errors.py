"""What can go wrong with Zotero. After any of these but WriteUncertain, nothing was written."""

from tagwright_core.errors import TagwrightError


class ZoteroError(TagwrightError):
    """Zotero did not do what was asked."""


class ZoteroUnavailable(ZoteroError):
    """Zotero is closed, its API is off, or it is too slow or too busy. Trying later may work."""


class ZoteroRefused(ZoteroError):
    """The key, the library or this version of Zotero does not allow it. A person has to act."""


class CollectionGone(ZoteroError):
    """The collection is erased or in the trash."""


class ItemChanged(ZoteroError):
    """The item or note is gone, in the trash, or no longer what the caller expected."""


class UnsafeWrite(ZoteroError):
    """The write would make Zotero rewrite the item's Extra field or its type."""


class WriteUncertain(ZoteroUnavailable):
    """A write was sent and may have been applied. Look before sending it again."""
