// A figure is drawn when it comes near the screen, so that a long report shows its verdict at once.
const CONFIG = { displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]], toImageButtonOptions: { format: "svg" } };
const PAGE_FONT = "Roboto, system-ui, sans-serif";

export default {
  props: { block: Object },
  emits: ["point"],
  template: `
    <figure :class="{ half: block.half_width }">
      <div ref="plot" :style="{ height: (block.figure.layout.height ?? 340) + 'px' }"></div>
      <figcaption class="muted small">{{ block.caption }}</figcaption>
    </figure>`,
  mounted() {
    const nearness = new IntersectionObserver((changes) => {
      this.isNear = changes.at(-1).isIntersecting;
      this.draw();
    }, { rootMargin: "50%" });
    this.watchers = [nearness, new ResizeObserver(this.draw)];
    for (const watcher of this.watchers) watcher.observe(this.$el);
  },
  updated() {
    this.draw();
  },
  beforeUnmount() {
    for (const watcher of this.watchers) watcher.disconnect();
    this.Plotly?.purge(this.$refs.plot);
  },
  methods: {
    async draw() {
      if (!this.isNear) return;
      this.Plotly ??= (await import("nicegui-plotly")).Plotly;
      const plot = this.$refs.plot, figure = Vue.toRaw(this.block).figure, width = plot?.clientWidth;
      if (!width || (figure === this.drawn && width === this.width)) return;
      const isFirst = !this.drawn;
      [this.drawn, this.width] = [figure, width];
      const { data, layout } = structuredClone(figure); // plotly writes into what it is given
      this.Plotly.react(plot, data, { ...layout, width, height: plot.clientHeight, font: { ...layout.font, family: PAGE_FONT } }, CONFIG);
      if (isFirst) plot.on("plotly_click", (event) => this.$emit("point", event.points[0].customdata));
    },
  },
};
