// Sets a Document (document.py), which arrives as JSON.
#let doc = json(bytes(sys.inputs.document))
#let muted = luma(80)

#set document(title: doc.title)
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "GB")
#set page(paper: "a4", margin: (x: 20mm, y: 22mm), footer: context {
  set text(size: 8.5pt, fill: muted)
  grid(columns: (1fr, auto), gutter: 2em, [#doc.title · #doc.subtitle], counter(page).display("1 of 1", both: true))
})
#show heading: set block(above: 1.6em, below: 0.8em)
#show heading: set text(size: 13pt)

#let caption(kind, title) = block(sticky: true, above: 1.5em, below: 0.6em, {
  counter(kind).step()
  set text(size: 9.5pt)
  [*#kind #context counter(kind).display().* #title]
})

#let note(words) = if words != "" {
  block(above: 0.6em, below: 1.5em, par(leading: 0.5em, text(size: 8.5pt, fill: muted, words)))
}

// A checksum has no spaces at which its line could break.
#let long-word = regex("[0-9A-Za-z]{32}")
#let breakable(words) = words.replace(long-word, found => found.text + sym.zws)

#let tabulate(item) = block(breakable: item.rows.len() > 16, above: 1.5em, below: 1.5em, {
  caption("Table", item.title)
  if item.rows.len() > 0 {
    set text(size: if item.columns.len() > 6 { 8pt } else { 9pt }, number-width: "tabular")
    set par(leading: 0.45em)
    show regex("\\([0-9.]+–[0-9.]+\\)"): box // quartiles stay on one line
    table(
      columns: item.columns.len(),
      stroke: none,
      inset: (x: 5pt, y: 3.2pt),
      fill: (_, y) => if y > 0 and calc.even(y) { luma(246) },
      table.header(
        table.hline(stroke: 0.7pt),
        ..item.columns.map(strong),
        table.hline(stroke: 0.4pt),
      ),
      ..item.rows.flatten().map(breakable),
      table.hline(stroke: 0.7pt),
    )
  }
  note(item.note)
})

#let illustrate(item) = block(breakable: false, above: 1.5em, below: 1.5em, {
  caption("Figure", item.title)
  let picture = bytes(doc.pictures.at(item.name))
  context {
    let natural = image(picture, format: "svg", alt: item.title)
    let tall = measure(natural).height > 210mm
    if tall { image(picture, format: "svg", alt: item.title, height: 210mm) } else { natural }
  }
  note(item.note)
})

#let sections(parts) = for part in parts {
  heading(part.title)
  for item in part.blocks {
    if item.kind == "table" { tabulate(item) } else if item.kind == "figure" {
      illustrate(item)
    } else { par(item.text) }
  }
}

#text(size: 19pt, weight: "bold", doc.title)
#block(above: 0.9em, text(fill: muted, doc.subtitle))
#block(fill: rgb("#edf3f8"), inset: 10pt, width: 100%, text(size: 11.5pt, doc.lead))
#for warning in doc.warnings {
  block(stroke: (left: 2pt + rgb("#b3541e")), inset: (left: 8pt, y: 3pt), warning)
}

#set heading(numbering: "1")
#sections(doc.sections)

#if doc.appendix.len() > 0 {
  block(sticky: true, above: 2.5em, text(size: 16pt, weight: "bold")[Appendix])
  counter(heading).update(0)
  set heading(numbering: "A")
  sections(doc.appendix)
}
