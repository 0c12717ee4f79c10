from chinwag.core.setting import Scope, Section, address

section = Section("Pages")
url_base = section.setting(
    "httpUrlBase",
    "",
    Scope.GLOBAL,
    "The public address of the bot's pages. A model may not make up links to it.",
    address,
)
upload_url = section.setting(
    "imageUploadUrl", "", Scope.GLOBAL, "A host for pictures and video. A model may not make up links to it.", address
)
