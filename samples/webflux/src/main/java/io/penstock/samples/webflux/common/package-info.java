/** What both processes need: their settings, and a clock that respects demand. */
@NullMarked
package io.penstock.samples.webflux.common;

import org.jspecify.annotations.NullMarked;
