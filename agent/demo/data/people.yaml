# Model-written. Any match with a real person is chance.
female: [Ada, Amara, Beatriz, Carol, Chiara, Dolores, Edith, Elena, Farah, Gloria, Hana, Imani, Ingrid, Joyce, Keiko, Leila, Lucia,
  Marisol, Maureen, Mei, Nadia, Noreen, Olga, Priya, Renee, Rosa, Ruth, Simone, Sunita, Teresa, Thuy, Vera, Wanda, Yolanda, Zofia]
male: [Abel, Andre, Arjun, Bernard, Carlos, Clifford, Darnell, Dmitri, Emeka, Eugene, Felix, Gordon, Hassan, Hiro, Ivan, Jerome, Joaquin,
  Kwame, Leon, Luis, Malcolm, Minh, Nolan, Omar, Pavel, Quentin, Rafael, Russell, Samir, Stanley, Tomas, Vernon, Walter, Wei, Yusuf]
family: [Abara, Alvarado, Andersen, Baptiste, Bellamy, Brennan, Castellano, Chaudhry, Cho, Dalton, Delacroix, Dombrowski, Eastman, Escobar,
  Farouk, Fitzgerald, Galloway, Greenberg, Haddad, Halvorsen, Huang, Ibarra, Iyer, Jankowski, Kaplan, Kimura, Kowalczyk, Lindqvist, Lombardi,
  Maddox, Mbeki, Montoya, Nakamura, Novak, Nwosu, Okafor, Oyelaran, Pappas, Petrov, Pham, Quintero, Rahman, Redfern, Rosales, Sandoval,
  Schaefer, Singh, Sorensen, Tanaka, Thibodeaux, Tran, Underhill, Valdez, Vasquez, Whitaker, Winslow, Yamamoto, Yilmaz, Zamora, Zielinski]
allergens: [Penicillin, Sulfamethoxazole, Codeine, Latex, Iodinated contrast, Peanut, Shellfish, Morphine, Cephalexin]
reactions: [hives, rash, swelling, itching]
routes: {tablet: Oral, capsule: Oral, inhaler: Inhalation, cream: Topical, gel: Topical, patch: Transdermal, injector: Subcutaneous, injection: Injection}
clinics: [["North clinic, room 2", Dr Imogen Sayle], ["North clinic, room 5", Dr Tobias Renner], [Riverside practice, Dr Anjali Verghese],
  ["Specialty centre, floor 3", Dr Marek Oduya], ["Specialty centre, floor 4", Dr Celeste Aubert]]
# Each row is a name, its code and its weight.
languages: [[English, en, 80], [Spanish, es, 12], [Vietnamese, vi, 3], [Arabic, ar, 3], [Polish, pl, 2]]
race: [[White, 2106-3, 58], [Black or African American, 2054-5, 24], [Asian, 2028-9, 15], [American Indian or Alaska Native, 1002-5, 3]]
ethnicity: [[Not Hispanic or Latino, 2186-5, 82], [Hispanic or Latino, 2135-2, 18]]
