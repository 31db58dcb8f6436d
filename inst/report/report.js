// The tables, the gene dialog and the download of the page that render_report() writes in R.
"use strict";

const getElement = (id) => document.getElementById(id);
const readJson = (id) => JSON.parse(getElement(id).textContent);
const escapeText = jQuery.fn.dataTable.render.text().display;

function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

// An object of columns as an array of rows, each with its `index`.
function convertToRows(columns) {
  const entries = Object.entries(columns);
  return entries[0][1].map((_, index) => {
    const row = { index };
    for (const [name, values] of entries) row[name] = values[index];
    return row;
  });
}

const formatProbability = (value) => (value < 0.001 ? value.toExponential(1) : value.toFixed(3));
const formatDecimal = (value) => value.toFixed(2);

// A column with the class "wide" is hidden on a phone. Searching decodes HTML, so text is escaped
// for it as for display.
function defineTextColumn(name, title, options = {}) {
  return {
    name, title, type: "string", data: (row) => row[name] ?? "", render: escapeText, ...options,
  };
}

// `missing` is where a row without a value sorts.
function defineNumberColumn(name, title, format, missing, className = "") {
  return {
    name, title, type: "num", searchable: false, className: `number ${className}`,
    data: (row) => row[name] ?? missing,
    render: (value, type, row) => {
      if (type !== "display") return value;
      return row[name] === null ? "" : format(value);
    },
  };
}

// Has those `columns` that `data` has. Rows start in the order of their p-values.
function createTable(prefix, data, columns, noun) {
  const rows = convertToRows(data).sort((a, b) => (a["p.value"] ?? 2) - (b["p.value"] ?? 2));
  const shown = columns.filter(({ name }) => name in data);
  const table = jQuery(getElement(`${prefix}-table`)).DataTable({
    data: rows, columns: shown, order: [], deferRender: true, autoWidth: false, pageLength: 15,
    orderClasses: false, pagingType: "simple", dom: '<"scroll"t><"pager"ip>',
    language: {
      info: `_START_ to _END_ of _TOTAL_ ${noun}`, infoEmpty: "", infoFiltered: "",
      zeroRecords: `No ${noun} match.`, emptyTable: `There are no ${noun}.`,
    },
  });
  const input = getElement(`${prefix}-search`);
  input.addEventListener("input", () => table.search(input.value).draw());
  return table;
}

const isResponding = (gene) => !["none", "unexpressed", "failed"].includes(gene.env);

function renderGeneName(name, type, gene) {
  if (type !== "display") return escapeText(name);
  const label = gene.symbol ?? gene.description ?? "";
  return `<button type="button" class="link">${escapeText(name)}</button>` +
    `<div class="narrow note">${escapeText(label)}</div>`;
}

function setUpGeneTable() {
  const table = createTable("gene", readJson("gene-data"), [
    defineTextColumn("gene", "Gene", { render: renderGeneName }),
    defineTextColumn("symbol", "Symbol", { className: "wide prose" }),
    defineTextColumn("description", "Description", { className: "wide prose" }),
    defineTextColumn("env", "Factor", { searchable: false }),
    defineNumberColumn("effect", "Effect", formatDecimal, 0),
    defineNumberColumn("fdr", "FDR", formatProbability, 2),
    defineNumberColumn("programme", "Programme", String, Number.MAX_SAFE_INTEGER, "wide"),
  ], "genes");
  const filter = getElement("gene-filter");
  jQuery.fn.dataTable.ext.search.push((settings, cells, index, gene) => {
    if (settings.nTable.id !== "gene-table" || filter.value === "all") return true;
    return filter.value === "responding" ? isResponding(gene) : gene.programme === +filter.value;
  });
  filter.addEventListener("change", () => table.draw());
  for (const button of document.querySelectorAll("[data-programme]")) {
    button.addEventListener("click", () => {
      filter.value = button.dataset.programme;
      getElement("gene-search").value = "";
      table.search("").draw();
      getElement("genes").scrollIntoView();
    });
  }
  table.on("click", "tbody tr", (event) => {
    const gene = table.row(event.currentTarget).data();
    if (gene) showGene(gene);
  });
}

function describeStatistics(gene) {
  const interval = () => ["lower", "upper"].map((end) => formatDecimal(gene[`effect.${end}`]));
  return [
    Number.isFinite(gene.effect) &&
      `Effect ${formatDecimal(gene.effect)} (95% interval ${interval().join(" to ")})`,
    gene["p.value"] !== null && `p = ${formatProbability(gene["p.value"])}`,
    gene.fdr !== null && `FDR = ${formatProbability(gene.fdr)}`,
    gene.programme && `programme ${gene.programme}`,
  ].filter(Boolean).join("; ");
}

// Decoded when the first gene is opened, so that the page loads sooner.
let timeCourses;

function showGene(gene) {
  if (!timeCourses) {
    const data = readJson("time-course-data");
    timeCourses = { data, levels: decodeBase64(data.levels) };
  }
  const { data, levels } = timeCourses;
  const isDetermined = gene["threshold.status"] === "determined";
  const responses = [
    isResponding(gene) && { env: gene.env, threshold: isDetermined ? gene.threshold : null },
    gene["second.env"] && gene["second.env"] !== gene.env &&
      { env: gene["second.env"], threshold: null },
  ].filter(Boolean);
  getElement("gene-name").textContent = gene.symbol ? `${gene.gene} (${gene.symbol})` : gene.gene;
  getElement("gene-description").textContent = gene.description ?? "";
  getElement("gene-sentence").textContent = gene.sentence;
  getElement("gene-statistics").textContent = describeStatistics(gene);
  getElement("gene-legend").textContent = describeTimeCourse(data, responses);
  getElement("gene-dialog").showModal();
  const expression = decodeExpression(data, levels, gene.index);
  drawTimeCourse(getElement("gene-figure"), data, expression, responses);
}

function setUpTermTable() {
  if (!getElement("term-table")) return;
  const data = readJson("term-data");
  if (data.name.every((name) => name === null)) delete data.name;
  createTable("term", data, [
    defineTextColumn("term", "Term", { className: "name" in data ? "wide" : "prose" }),
    defineTextColumn("name", "Name", { className: "prose" }),
    defineTextColumn("test", "Test"),
    defineNumberColumn("n", "Genes", String, 0, "wide"),
    defineNumberColumn("p.value", "p-value", formatProbability, 2, "wide"),
    defineNumberColumn("p.adjusted", "FDR", formatProbability, 2),
  ], "tests");
}

function downloadWorkbook() {
  const type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([decodeBase64(readJson("workbook-data"))], { type }));
  link.download = "genes.xlsx";
  link.click();
}

setUpGeneTable();
setUpTermTable();
getElement("download").addEventListener("click", downloadWorkbook);
