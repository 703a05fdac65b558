"""Schedules for shops. Data flows through the folders in this order:

    formats -> model -> encoding -> construct -> local_search and exact -> validate -> explain

`solving` directs that flow, and decides what may be claimed.
"""
