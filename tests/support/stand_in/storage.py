"""Zotero Storage, to which the Web API sends those who ask for a file."""

import hashlib
import io
import zipfile

from support.stand_in.wire import Reply


class Storage:
    def __init__(self, zotero):
        self._zotero = zotero
        self.webdav = False  # files are synced elsewhere, and zotero.org has only their md5

    def redirect(self, item):
        if self.webdav or "filename" not in item or not (file := self._zotero.database.file_of(item)).is_file():
            return Reply(404, "Not found")
        headers = {
            "Location": f"{self._zotero.api_url}/storage/{item['key']}",
            "Zotero-File-MD5": hashlib.md5(file.read_bytes()).hexdigest(),
            "Zotero-File-Compressed": "Yes" if item["contentType"] == "text/html" else "No",
        }
        return Reply(302, "", headers)

    def download(self, key, request):
        if {"authorization", "zotero-api-key"} & request.headers.keys():
            return Reply(400, "The link is signed, so no other credentials are allowed")
        item = self._zotero.database.item(key)
        content = self._zotero.database.file_of(item).read_bytes()
        if item["contentType"] != "text/html":
            return Reply(200, content)
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr("style.css", "p {}" * 100)
            files.writestr(item["filename"], content)
        return Reply(200, archive.getvalue())
