/** The process that keeps blobs and produces events. It speaks Penstock only. */
@NullMarked
package io.penstock.samples.webflux.engine;

import org.jspecify.annotations.NullMarked;
