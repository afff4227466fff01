"""The cheap step that every pair takes: is there any sign of what the study is about?"""
