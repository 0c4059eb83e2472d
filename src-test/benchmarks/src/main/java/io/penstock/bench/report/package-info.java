/** The results, as JSON, a table, a chart and a section of the manual. */
@NullMarked
package io.penstock.bench.report;

import org.jspecify.annotations.NullMarked;
