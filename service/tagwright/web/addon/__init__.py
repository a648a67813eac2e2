"""The service's side of the Zotero add-on. `bundle` is built from zotero-addon/; do not edit it."""
