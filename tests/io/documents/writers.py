"""Files of each format of prose, written by hand or saved by LibreOffice Writer."""

import io
import math
import shutil
import subprocess
import zipfile

from explicitate.core.messages import noticing
from explicitate.io.documents.reading import read_documents

OFFICE = shutil.which("lowriter") and shutil.which("soffice")


def read(name, content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return list(read_documents(data, name=name, **options))


def text_and_note(name, content):
    """The text of a file's first document, and what is said to be left out of it."""
    with noticing((notes := []).append):
        text = read(name, content)[0].text
    return text, "".join(notes).removeprefix(f"Left out of {name}: ").removesuffix(".")


def zipped(**parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(f"{name.replace('_', '/')}.xml", content)
    return file.getvalue()


def word(body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return f'<document xmlns="{namespace}">{body}</document>'


def docx(body, **parts):
    return zipped(**{f"word_{n}": word(xml) for n, xml in {"document": body, **parts}.items()})


def run(text, settings=""):
    return f"<r><rPr>{settings}</rPr><t>{text}</t></r>"


def open_document(content):
    names = {name: name for name in ("office", "text", "style", "table")}
    names |= {"draw": "drawing", "svg": "svg-compatible", "fo": "xsl-fo-compatible"}
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in names.items()
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?><office:document '
        f'office:mimetype="application/vnd.oasis.opendocument.text" office:version="1.3" {spaces} '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/">{content}</office:document>'
    )


def odt(body, automatic="", styles=""):
    content = f"<office:automatic-styles>{automatic}</office:automatic-styles>"
    content += f"<office:body><office:text>{body}</office:text></office:body>"
    return zipped(content=open_document(content), styles=open_document(styles))


def pdf(*pages, turn=0):
    """A PDF of pages, each with lines of `(x, y, size, text)`, then perhaps a font and an angle."""

    def shown(x, y, size, text, font="Courier", angle=0):
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        matrix = f"{cos:.4f} {sin:.4f} {-sin:.4f} {cos:.4f} {x} {y}"
        return f"BT /{font} {size} Tf {matrix} Tm ({text}) Tj ET\n"

    fonts = (
        f"/{name} << /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding >>"
        for name in ("Courier", "Helvetica", "Helvetica-Bold")
    )
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", f"<< {' '.join(fonts)} >>"]
    turned = {0: "1 0 0 1 0 0", 90: "0 1 -1 0 800 0", 180: "-1 0 0 -1 800 800"}
    for lines in pages:
        stream = "".join(shown(*line) for line in lines) or "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI\n"
        stream = f"{turned.get(turn, '0 -1 1 0 0 800')} cm\n{stream}"
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}endstream")
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 800 800] /Rotate {turn} "
            f"/Contents {len(objects)} 0 R /Resources << /Font 3 0 R >> >>"
        )
    kids = " ".join(f"{5 + 2 * page} 0 R" for page in range(len(pages)))
    objects[1] = f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>"
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode("cp1252")


def column(lines, x=50, top=700, size=10, font="Courier"):
    """Lines for `pdf`, one under the other. An empty one leaves a gap."""
    return [(x, top - 12 * row, size, line, font) for row, line in enumerate(lines) if line]


def writer_text(body, columns=1, align="justify"):
    """A text for Writer, with a page header, page numbers, and the styles named here."""
    return open_document(f"""<office:styles>
<style:style style:name="Standard" style:family="paragraph">
<style:paragraph-properties fo:margin-bottom="0.25cm" fo:text-align="{align}"/>
<style:text-properties fo:font-size="11pt" fo:font-family="DejaVu Serif"/></style:style>
<style:style style:name="Footnote" style:family="paragraph" style:parent-style-name="Standard">
<style:text-properties fo:font-size="9pt"/></style:style>
<style:style style:name="Title" style:family="paragraph" style:parent-style-name="Standard">
<style:text-properties fo:font-size="16pt" fo:font-weight="bold"/></style:style>
<style:style style:name="Opening" style:family="paragraph" style:parent-style-name="Standard">
<style:paragraph-properties><style:drop-cap style:lines="3"/></style:paragraph-properties>
</style:style>
<style:style style:name="Arabic" style:family="paragraph" style:parent-style-name="Standard">
<style:paragraph-properties style:writing-mode="rl-tb"/>
<style:text-properties style:font-size-complex="11pt"/></style:style>
<style:style style:name="Secret" style:family="text">
<style:text-properties text:display="none"/></style:style>
</office:styles><office:automatic-styles><style:page-layout style:name="Page">
<style:page-layout-properties fo:page-width="21cm" fo:page-height="16cm" fo:margin="1.5cm">
<style:columns fo:column-count="{columns}" fo:column-gap="0.5cm"/></style:page-layout-properties>
<style:header-style><style:header-footer-properties fo:margin-bottom="0.8cm"/></style:header-style>
<style:footer-style><style:header-footer-properties fo:margin-top="0.8cm"/></style:footer-style>
</style:page-layout></office:automatic-styles><office:master-styles>
<style:master-page style:name="Standard" style:page-layout-name="Page">
<style:header><text:p>Town news</text:p></style:header>
<style:footer><text:p><text:page-number text:select-page="current">1</text:page-number></text:p>
</style:footer></style:master-page></office:master-styles>
<office:body><office:text>{body}</office:text></office:body>""")


FILTERS = {
    ".docx": "MS Word 2007 XML",
    ".odt": "writer8",
    ".pdf": "writer_pdf_Export",
    ".html": "HTML (StarWriter)",
}
_LIBRARY = 'xmlns:library="http://openoffice.org/2000/library" library:name="Standard"'
# A profile that is said to be set up keeps its macro, so the program starts only once.
_PROFILE = {
    "registrymodifications.xcu": '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
    '<item oor:path="/org.openoffice.Setup/Office"><prop oor:name="ooSetupInstCompleted">'
    "<value>true</value></prop></item></oor:items>",
    "basic/script.xlc": '<library:libraries xmlns:library="http://openoffice.org/2000/library">'
    '<library:library library:name="Standard" library:link="false"/></library:libraries>',
    "basic/Standard/script.xlb": f'<library:library {_LIBRARY}><library:element library:name="M"/>'
    "</library:library>",
    "basic/Standard/M.xba": """<script:module xmlns:script="http://openoffice.org/2000/script"
script:name="M" script:language="StarBasic">
Sub Save(source, target, filter)
  Dim opening(0) As New com.sun.star.beans.PropertyValue
  Dim saving(0) As New com.sun.star.beans.PropertyValue
  opening(0).Name = "Hidden" : opening(0).Value = True
  saving(0).Name = "FilterName" : saving(0).Value = filter
  text = StarDesktop.loadComponentFromURL(source, "_blank", 0, opening())
  text.storeToURL(target, saving())
  text.close(True)
End Sub

Sub Main
{calls}
End Sub</script:module>""",
}


def saved_by_writer(folder, texts):
    """`texts` maps the names of the files to save to what `writer_text` gives."""
    calls = []
    for name, text in texts.items():
        (source := folder / f"{name}.fodt").write_text(text, "utf-8")
        target = folder / name
        calls.append(f'Save("{source.as_uri()}", "{target.as_uri()}", "{FILTERS[target.suffix]}")')
    for name, content in _PROFILE.items():
        (file := folder / "profile/user" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content.format(calls="\n".join(calls)), "utf-8")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [OFFICE, "--headless", "--norestore", profile, "macro:///Standard.M.Main"]
    subprocess.run(command, check=True, timeout=300)
    return {name: (folder / name).read_bytes() for name in texts}
