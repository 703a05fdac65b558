"""Schedules for shops. Data flows through the folders in this order:

    formats -> model -> encoding -> construct -> local_search and exact -> validate -> explain

`features` says which engines are sound for a shop. `solving` directs the flow, and decides what may
be claimed.
"""
