// A small spreadsheet: type in a cell, move with the arrows, or paste a block from Excel.
const letters = (k) => (k >= 26 ? letters(Math.floor(k / 26) - 1) : "") + String.fromCharCode(65 + (k % 26));
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], Enter: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const SAVE_AFTER_MS = 700;

export default {
  props: { cells: Array },
  emits: ["edit"],
  data: () => ({ typed: {}, waiting: null, timer: null, at: [0, 0] }),
  computed: {
    height() {
      return Math.max(this.cells.length + 2, 14);
    },
    width() {
      return Math.max((this.cells[0]?.length ?? 0) + 1, 8);
    },
  },
  watch: {
    // What was typed stays on show until the saved sheet holds it, and for as long as its cell has the cursor.
    cells() {
      for (const key of Object.keys(this.typed)) if (key !== this.$el.querySelector("input:focus")?.dataset.at) delete this.typed[key];
    },
  },
  template: `
    <div class="sheet"><table>
      <thead><tr><th></th><th v-for="c in width">{{ letters(c - 1) }}</th></tr></thead>
      <tbody><tr v-for="r in height">
        <th>{{ r }}</th>
        <td v-for="c in width">
          <span aria-hidden="true" :class="look(r - 1, c - 1)">{{ shown(r - 1, c - 1) }}</span>
          <input :value="shown(r - 1, c - 1)" :aria-label="'Cell ' + letters(c - 1) + r" :data-at="[r - 1, c - 1]"
            :tabindex="at[0] === r - 1 && at[1] === c - 1 ? 0 : -1" spellcheck="false" autocomplete="off"
            @focus="enter($event, r - 1, c - 1)" @input="type($event, r - 1, c - 1)" @blur="save"
            @keydown="move($event, r - 1, c - 1)" @paste="paste($event, r - 1, c - 1)">
        </td>
      </tr></tbody>
    </table></div>`,
  methods: {
    letters,
    shown(row, column) {
      return this.typed[[row, column]] ?? this.cells[row]?.[column] ?? "";
    },
    look(row, column) {
      if (/^[-\d.,]+$/.test(this.shown(row, column))) return "number";
      return this.cells[row]?.slice(column + 1).some(Boolean) ? "" : "spills";
    },
    enter(event, row, column) {
      this.at = [row, column];
      event.target.select();
    },
    type(event, row, column) {
      this.typed[[row, column]] = event.target.value;
      this.waiting = { row, column, text: event.target.value };
      clearTimeout(this.timer);
      this.timer = setTimeout(this.save, SAVE_AFTER_MS);
    },
    // What could not be saved must not stand beside a report that knows nothing of it.
    forget(row, column) {
      delete this.typed[[row, column]];
    },
    save() {
      if (this.waiting) this.$emit("edit", this.waiting);
      this.waiting = null;
    },
    move(event, row, column) {
      const input = event.target;
      const step = event.key === "Tab" ? [0, event.shiftKey ? -1 : 1] : STEPS[event.key];
      const isInText = input.selectionStart === input.selectionEnd && (
        (event.key === "ArrowLeft" && input.selectionStart > 0) ||
        (event.key === "ArrowRight" && input.selectionEnd < input.value.length));
      const next = step && !isInText && this.$el.querySelector(`[data-at="${row + step[0]},${column + step[1]}"]`);
      if (next) {
        event.preventDefault();
        next.focus();
      }
    },
    paste(event, row, column) {
      const text = event.clipboardData.getData("text/plain");
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      this.waiting = null;
      this.forget(row, column);
      this.$emit("edit", { row, column, text: text.slice(0, 200000), pasted: true, cut: text.length > 200000 });
    },
  },
};
